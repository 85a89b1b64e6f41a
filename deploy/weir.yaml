# For the systemd unit. Copy it and rules.yaml to /etc/weir/.
rules: [rules.yaml]
state: /var/lib/weir

metrics:
  listen: 127.0.0.1:9464

sources:
  logs: {type: tcp, listen: 127.0.0.1:5140}

sinks:
  # Not stdout: the journal drops lines that come too fast.
  log: {type: file, path: /var/log/weir/records.jsonl}
