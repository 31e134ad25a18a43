# Use `npm run package` and `npm run deploy`. They first write stack.json from brickwright.yml and infra/aws/, where
# wiring.ts gives each function its size, queues and permissions. The local stack is made from the same definitions.

service: ${self:custom.stack.name}
frameworkVersion: "4"
configValidationMode: error

custom:
  stack: ${file(.brickwright/build/stack.json)}

provider:
  name: aws
  runtime: nodejs24.x
  architecture: arm64
  stage: live
  stackName: ${self:custom.stack.name}
  region: ${self:custom.stack.region}
  logRetentionInDays: ${self:custom.stack.logRetentionDays}
  versionFunctions: false
  deploymentBucket:
    blockPublicAccess: true

package:
  individually: true

functions:
  webhook: ${self:custom.stack.functions.webhook} # a public URL, for the forge
  requests: ${self:custom.stack.functions.requests} # the requests queue
  planner: ${self:custom.stack.functions.planner} # the plan and preview queues
  apply: ${self:custom.stack.functions.apply} # the apply queue
  files: ${self:custom.stack.functions.files} # the files queue
  reporter: ${self:custom.stack.functions.reporter} # the report queue
  sweeper: ${self:custom.stack.functions.sweeper} # a schedule, and every dead-letter queue
  page: ${self:custom.stack.functions.page} # a public URL, for signed links to runs

resources:
  - Description: Brickwright deploys Databricks bundles on git push
  - ${self:custom.stack.bucket}
  # Each queue comes with its dead-letter queue.
  - ${self:custom.stack.queues.requests}
  - ${self:custom.stack.queues.plan}
  - ${self:custom.stack.queues.preview}
  - ${self:custom.stack.queues.apply}
  - ${self:custom.stack.queues.files}
  - ${self:custom.stack.queues.report}
  - ${self:custom.stack.roles}
  - ${self:custom.stack.builds}
  - ${self:custom.stack.alarms}
