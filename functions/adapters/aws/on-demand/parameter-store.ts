import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { type AwsAccount, clientConfig } from '../clients.ts';

export async function readParameter(account: AwsAccount, name: string): Promise<string | undefined> {
  const command = new GetParameterCommand({ Name: name, WithDecryption: true });
  return (await new SSMClient(clientConfig(account)).send(command)).Parameter?.Value;
}
