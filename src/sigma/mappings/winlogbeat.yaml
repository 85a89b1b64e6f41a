# Windows events as Winlogbeat sends them, and as its modules and ingest pipelines leave them in ECS.
extends: windows
time: '@timestamp'
omits_empty: true
fields:
  '*': winlog.event_data.{}
  Channel: winlog.channel
  Computer: winlog.computer_name
  ComputerName: [winlog.event_data.ComputerName, winlog.computer_name]
  EventID: winlog.event_id
  EventRecordID: winlog.record_id
  Execution_ProcessID: winlog.process.pid
  Execution_ThreadID: winlog.process.thread.id
  Provider_Guid: winlog.provider_guid
  Provider_Name: winlog.provider_name
  Security_UserID: winlog.user.identifier
  TimeCreated_SystemTime: '@timestamp'
  # Values without a name become param1, param2 and so on.
  Data: winlog.event_data.*
  Message: [winlog.event_data.Message, message]
# Where the pipelines move a value to, or how it is put together again.
otherwise:
  Archived: sysmon.file.archived
  CommandLine: process.command_line
  CurrentDirectory: process.working_directory
  Data: message
  Destination: process.executable
  DestinationHostname: destination.domain
  DestinationIp: destination.ip
  DestinationIsIpv6: &ipv6 "has(network.type) ? network.type == 'ipv6' : null"
  DestinationPort: destination.port
  # The pipeline turns a number into decimal, and rules have Sysmon's spelling of it.
  Details: >-
    coalesce(endsWith(registry.data.type, 'WORD') ? extract(message, '(?m)^Details: ([DQ]WORD .*)') : null,
             registry.data.strings)
  Device: file.path
  EventID: event.code
  Hash: &hashes >-
    leaves([concat('MD5=', coalesce(process.hash.md5, file.hash.md5)),
            concat('SHA1=', coalesce(process.hash.sha1, file.hash.sha1)),
            concat('SHA256=', coalesce(process.hash.sha256, file.hash.sha256)),
            concat('IMPHASH=', coalesce(process.pe.imphash, file.pe.imphash))])
  Hashes: *hashes
  Image: process.executable
  ImageLoaded: file.path
  Initiated: "has(network.direction) ? network.direction in ['egress', 'outbound'] : null"
  IsExecutable: sysmon.file.is_executable
  Level: "{'critical': 1, 'error': 2, 'warning': 3, 'information': 4, 'verbose': 5}[coalesce(log.level, '')]"
  OriginalFileName: coalesce(process.pe.original_file_name, file.pe.original_file_name)
  ParentCommandLine: process.parent.command_line
  ParentImage: process.parent.executable
  ParentProcessGuid: process.parent.entity_id
  ParentProcessId: process.parent.pid
  PipeName: file.name
  ProcessGuid: process.entity_id
  ProcessId: process.pid
  Protocol: network.transport
  QueryName: dns.question.name
  QueryResults: valuesAt(dns.answers, 'data')
  RuleName: rule.name
  ScriptBlockId: powershell.file.script_block_id
  ScriptBlockText: powershell.file.script_block_text
  SourceHostname: source.domain
  SourceImage: process.executable
  SourceIp: source.ip
  SourceIsIpv6: *ipv6
  SourcePort: source.port
  SourceProcessId: process.pid
  TargetFilename: file.path
  TargetObject: registry.path
  User: concat(user.domain, '\', user.name)
logsources:
  - {product: windows, category: process_tampering, otherwise: {Type: message}}
  - {product: windows, category: ps_script, otherwise: {Path: file.path}}
  # PowerShell's pipelines take these values apart, and only the message still has their text.
  - {product: windows, category: ps_module, otherwise: {ContextInfo: message, Payload: message}}
  - product: windows
    service: security
    otherwise:
      IpAddress: source.ip
      IpPort: source.port
      NewProcessName: process.executable
      ParentProcessName: process.parent.executable
      ProcessName: process.executable
      WorkstationName: source.domain
  - product: windows
    service: '*'
    fields: {'*': ['winlog.event_data.{}', 'winlog.user_data.{}']}
  - product: windows
    service: system
    # In the event that says a log was cleared, it is that log.
    fields: {Channel: [winlog.user_data.Channel, winlog.channel]}
