# Databricks notebook source
catalog = dbutils.widgets.get("catalog")
display(spark.table(f"{catalog}.shop.daily_orders").orderBy("day", ascending=False).limit(7))
