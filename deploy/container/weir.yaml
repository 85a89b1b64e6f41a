# For the image. Docker's networks are private, and published ports arrive from their gateway.
rules: [rules.yaml]
state: /var/lib/weir

metrics:
  listen: 0.0.0.0:9464
  allow: [127.0.0.0/8, 10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]

sources:
  logs:
    type: tcp
    listen: 0.0.0.0:5140
    allow: [127.0.0.0/8, 10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]

sinks:
  out: {type: stdout}
