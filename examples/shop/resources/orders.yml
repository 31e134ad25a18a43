resources:
  pipelines:
    orders:
      name: shop-orders
      catalog: ${var.catalog}
      schema: shop
      serverless: true
      libraries:
        - file:
            path: ../src/orders.sql

  jobs:
    nightly:
      name: shop-nightly
      schedule:
        quartz_cron_expression: 0 0 2 * * ?
        timezone_id: UTC
      tasks:
        - task_key: refresh
          pipeline_task:
            pipeline_id: ${resources.pipelines.orders.id}
        - task_key: report
          depends_on:
            - task_key: refresh
          existing_cluster_id: ${resources.clusters.shared.id}
          notebook_task:
            notebook_path: ../src/report.py
            base_parameters:
              catalog: ${var.catalog}
