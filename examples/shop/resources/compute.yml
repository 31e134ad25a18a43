resources:
  clusters:
    shared:
      cluster_name: shop-shared
      spark_version: 15.4.x-scala2.12
      node_type_id: m5.large
      num_workers: 2
      spark_conf:
        spark.sql.shuffle.partitions: 200
