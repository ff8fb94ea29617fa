# Databricks notebook source
# MAGIC %md
# MAGIC # From a table of sales to recommendations
# MAGIC
# MAGIC Put the wheel of sparkarm into a volume, and name it below.

# COMMAND ----------

# MAGIC %pip install /Volumes/main/default/libraries/sparkarm-0.1.0-py3-none-any.whl

# COMMAND ----------

# MAGIC %restart_python

# COMMAND ----------

# MAGIC %md
# MAGIC The table has a row for each item on a receipt. This one is made up: name your own instead.

# COMMAND ----------

import sparkarm

SALES, RESULT = "sparkarm_example_sales", "sparkarm_example"

spark.sql("""
    WITH meals AS (
        SELECT id AS receipt, element_at(array(
            array('pasta', 'tomatoes', 'basil'), array('bread', 'butter', 'jam'),
            array('tea', 'milk'), array('rice', 'beans', 'tomatoes'), array('bread', 'cheese')
        ), int(id % 5) + 1) AS products
        FROM range(5000)
    )
    SELECT receipt, product FROM meals LATERAL VIEW explode(products) AS product
    WHERE pmod(hash(receipt, product), 10) < 8
""").write.mode("ignore").saveAsTable(SALES)

# COMMAND ----------

baskets = sparkarm.read_baskets(spark, SALES, format="table", basket="receipt", item="product")
mined = sparkarm.mine(baskets, min_support=0.01, min_confidence=0.3)

# COMMAND ----------

# MAGIC %md
# MAGIC Saved as tables, the result outlasts this notebook, and colleagues can query it.

# COMMAND ----------

mined.save(RESULT, output_format="table", overwrite=True)
model = sparkarm.load(spark, RESULT)
model

# COMMAND ----------

display(model.rules.where("lift > 3").orderBy("lift", ascending=False))

# COMMAND ----------

display(sparkarm.plot_rules(model))
display(sparkarm.plot_network(model, top=12))

# COMMAND ----------

carts = spark.createDataFrame(
    [(1, ["pasta"]), (2, ["bread", "jam"])], "cart int, items array<string>"
)
display(model.recommend(carts, k=2).selectExpr("cart", "inline(recommendations)"))
