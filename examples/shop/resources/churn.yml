resources:
  models:
    churn:
      name: shop-churn
      tags:
        - key: team
          value: growth
