version: v2
lint:
  use: [STANDARD, COMMENT_ENUM, COMMENT_MESSAGE, COMMENT_RPC, COMMENT_SERVICE]
  # The values' names are those of the JSON that users read.
  except: [ENUM_VALUE_PREFIX]
