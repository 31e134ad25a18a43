import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { toText } from '../../../core/bytes.ts';
import { type AwsAccount, clientConfig } from '../clients.ts';

export async function readSecret(account: AwsAccount, name: string): Promise<string | undefined> {
  // A secret named by its ARN may be in another region.
  const region = name.startsWith('arn:') ? name.split(':')[3] : account.region;
  const client = new SecretsManagerClient(clientConfig({ ...account, region }));
  const { SecretString, SecretBinary } = await client.send(new GetSecretValueCommand({ SecretId: name }));
  return SecretString ?? (SecretBinary && toText(SecretBinary));
}
