# Windows events as Winlogbeat 8 and later sends them, before any ingest pipeline renames their fields.
extends: windows
time: '@timestamp'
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
logsources:
  - product: windows
    service: '*'
    fields: {'*': ['winlog.event_data.{}', 'winlog.user_data.{}']}
  - product: windows
    service: system
    # In the event that says a log was cleared, it is that log.
    fields: {Channel: [winlog.user_data.Channel, winlog.channel]}
