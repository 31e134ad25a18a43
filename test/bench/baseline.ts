// What a cold start is measured against.
export { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
export { SendMessageBatchCommand, SQSClient } from '@aws-sdk/client-sqs';
