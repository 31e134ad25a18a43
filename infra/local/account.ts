/** The made-up AWS account that the local stack is in. */
export const LOCAL = { stack: 'brickwright', region: 'us-east-1', accountId: '000000000000' } as const;

export const localArn = (service: string, resource: string): string =>
  `arn:aws:${service}:${LOCAL.region}:${LOCAL.accountId}:${resource}`;
