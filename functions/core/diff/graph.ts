/** For each key, the keys that must come before it. */
export type Graph = ReadonlyMap<string, readonly string[]>;

/** The keys in layers, each needing only earlier layers. Keys in or behind a cycle are left out. */
export function layersOf(graph: Graph): string[][] {
  const unmet = new Map<string, number>();
  const dependents = new Map<string, string[]>([...graph.keys()].map((key) => [key, []]));
  for (const [key, needs] of graph) {
    const known = new Set(needs.filter((need) => graph.has(need)));
    unmet.set(key, known.size);
    for (const need of known) dependents.get(need)?.push(key);
  }
  const isFreed = (key: string): boolean => {
    const left = (unmet.get(key) ?? 0) - 1;
    unmet.set(key, left);
    return left === 0;
  };
  const layers: string[][] = [];
  let layer = [...graph.keys()].filter((key) => unmet.get(key) === 0);
  while (layer.length > 0) {
    layers.push(layer);
    layer = layer.flatMap((key) => dependents.get(key)?.filter(isFreed) ?? []);
  }
  return layers;
}

/** One cycle, with its first key again at its end. */
export function findCycle(graph: Graph): string[] | undefined {
  const layered = new Set(layersOf(graph).flat());
  const isStuck = (key: string): boolean => graph.has(key) && !layered.has(key);
  const trail: string[] = [];
  for (let key = [...graph.keys()].find(isStuck); key !== undefined; key = graph.get(key)?.find(isStuck)) {
    if (trail.includes(key)) return [...trail.slice(trail.indexOf(key)), key];
    trail.push(key);
  }
  return undefined;
}

/** The given keys and all that they need, however indirectly. */
export function withNeeds(graph: Graph, keys: Iterable<string>): Set<string> {
  const reached = new Set(keys);
  for (const key of reached) for (const need of graph.get(key) ?? []) reached.add(need);
  return reached;
}
