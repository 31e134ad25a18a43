bundle:
  name: shop

include:
  - resources/*.yml

variables:
  catalog:
    description: Where the shop's tables live
    default: main

targets:
  staging:
    default: true
  prod:
    mode: production
    workspace:
      root_path: /Workspace/Production/shop
    variables:
      catalog: prod
