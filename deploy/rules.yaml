# A first rule for what the snippets in senders/ send.
time: ts

types:
  ssh_failure:
    where: app in ['sshd', 'sshd-session'] && message.startsWith('Failed password')

rules:
  - name: ssh-guessing
    when:
      - {match: ssh_failure, as: f}
      - aggregate: ssh_failure
        where: host == f.host
        last: 1m
        compute: {count: count()}
        as: recent
      - test: recent.count == 5
    then:
      - emit: {host: f.host}
        message: "${recent.count} SSH logins failed on ${f.host} within a minute"

tests:
  - name: five failures on one host are reported
    input:
      - {ts: 1, host: web1, app: sshd, message: Failed password for root}
      - {ts: 2, host: web1, app: sshd, message: Failed password for root}
      - {ts: 3, host: web2, app: sshd, message: Failed password for root}
      - {ts: 4, host: web1, app: sshd, message: Accepted password for ann}
      - {ts: 5, host: web1, app: sshd, message: Failed password for root}
      - {ts: 6, host: web1, app: sshd, message: Failed password for root}
      - {ts: 7, host: web1, app: sshd, message: Failed password for root}
    expect:
      - {rule: ssh-guessing, time: 7, data: {host: web1}}
