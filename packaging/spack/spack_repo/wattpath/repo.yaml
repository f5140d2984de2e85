repo:
  namespace: wattpath
  api: v2.0
