import { onTestFinished } from 'vitest';

/** For the local stack's `skipTime`: moves `Date.now` forward, until the end of the test. Time also passes as usual. */
export function skippingClock() {
  const realNow = Date.now;
  let skipped = 0;
  // Not a spy, which would record every call.
  Date.now = () => realNow() + skipped;
  onTestFinished(() => {
    Date.now = realNow;
  });
  return (milliseconds: number) => {
    skipped += milliseconds;
  };
}
