import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { type AwsAccount, clientConfig } from '../clients.ts';

/** SNS takes 256 KiB, and a character can take three bytes. */
const MAX_TEXT_LENGTH = 80_000;
const MAX_SUBJECT_LENGTH = 99;

const shortened = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 3)}...` : text;

export async function publishAlert(account: AwsAccount, topic: string, subject: string, text: string): Promise<void> {
  // SNS refuses a subject that is long or has a line break, and older rules allow only ASCII.
  const line = subject
    .replace(/\s+/g, ' ')
    .replace(/[^ -~]/gu, '?')
    .trim();
  const command = new PublishCommand({
    TopicArn: topic,
    Subject: shortened(line, MAX_SUBJECT_LENGTH) || undefined,
    Message: shortened(text || subject, MAX_TEXT_LENGTH),
  });
  await new SNSClient(clientConfig(account)).send(command);
}
