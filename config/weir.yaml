# yaml-language-server: $schema=../docs/schema/config.json
rules: [rules.yaml]
state: none

metrics:
  listen: "${WEIR_METRICS:-127.0.0.1:9464}"

sources:
  logins:
    type: tcp
    listen: "${WEIR_TCP:-127.0.0.1:5140}"
  shop:
    type: udp
    listen: "${WEIR_UDP:-127.0.0.1:5140}"

sinks:
  out: {type: stdout}
