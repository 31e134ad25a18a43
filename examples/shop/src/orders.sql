CREATE OR REFRESH MATERIALIZED VIEW daily_orders AS
SELECT o_orderdate AS day, count(*) AS orders, sum(o_totalprice) AS revenue
FROM samples.tpch.orders
GROUP BY o_orderdate;
