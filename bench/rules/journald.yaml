types:
  entry: {where: has(MESSAGE)}
rules:
  - name: journald
    when:
      - match: entry
        where: SYSLOG_IDENTIFIER != 'kernel' && PRIORITY <= 4 && MESSAGE.lower().contains('failed')
        as: e
    then: [{emit: {program: e.SYSLOG_IDENTIFIER, message: e.MESSAGE}}]
