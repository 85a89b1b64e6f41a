# Sends the journal to weir, with the same fields as rsyslog.conf.
sources:
  journal:
    type: journald

transforms:
  for_weir:
    type: remap
    inputs: [journal]
    source: |
      . = {
        "ts": .timestamp,
        "host": .host,
        "app": .SYSLOG_IDENTIFIER,
        "severity": to_syslog_level(to_int(.PRIORITY) ?? 6) ?? "info",
        "message": .message
      }

sinks:
  weir:
    type: socket
    inputs: [for_weir]
    mode: tcp
    address: 127.0.0.1:5140
    encoding: {codec: json}
    framing: {method: newline_delimited}
    buffer: {type: disk, max_size: 1073741824, when_full: block}
