import { GetWebIdentityTokenCommand, STSClient } from '@aws-sdk/client-sts';
import { Refusal } from '../../../core/errors.ts';
import { type AwsAccount, clientConfig, errorCodeOf } from '../clients.ts';

/** A JWT whose subject is this function's role, for a workspace that trusts AWS in place of a secret. */
export async function identityToken(account: AwsAccount, audience: string): Promise<string> {
  const command = new GetWebIdentityTokenCommand({ Audience: [audience], SigningAlgorithm: 'RS256' });
  try {
    const { WebIdentityToken } = await new STSClient(clientConfig(account)).send(command);
    if (!WebIdentityToken) throw new Error('STS answered without a token');
    return WebIdentityToken;
  } catch (error) {
    if (errorCodeOf(error).startsWith('AccessDenied')) {
      throw new Refusal(
        'AWS does not let this function ask for an identity token',
        "Allow sts:GetWebIdentityToken in aws.permissionsBoundary and in the organisation's policies, then re-run.",
      );
    }
    if (!errorCodeOf(error).startsWith('OutboundWebIdentityFederationDisabled')) throw error;
    throw new Refusal(
      'this AWS account does not issue identity tokens',
      'Run "aws iam enable-outbound-web-identity-federation" once, then re-run.',
    );
  }
}
