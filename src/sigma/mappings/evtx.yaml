# Windows event logs as `evtx_dump -o jsonl` writes them.
extends: windows
time: Event.System.TimeCreated.#attributes.SystemTime
bare_guids: true
fields:
  '*': Event.EventData.{}
  Channel: Event.System.Channel
  Computer: Event.System.Computer
  ComputerName: [Event.EventData.ComputerName, Event.System.Computer]
  EventID: [Event.System.EventID.#text, Event.System.EventID]
  EventRecordID: Event.System.EventRecordID
  Execution_ProcessID: Event.System.Execution.#attributes.ProcessID
  Execution_ThreadID: Event.System.Execution.#attributes.ThreadID
  Keywords: Event.System.Keywords
  Level: Event.System.Level
  Opcode: Event.System.Opcode
  Provider_Guid: Event.System.Provider.#attributes.Guid
  Provider_Name: Event.System.Provider.#attributes.Name
  Security_UserID: Event.System.Security.#attributes.UserID
  Task: Event.System.Task
  TimeCreated_SystemTime: Event.System.TimeCreated.#attributes.SystemTime
  Data: [Event.EventData.Data.#text, Event.EventData.Data]
  # The file has no rendered message, only the values that go into it.
  Message: [Event.EventData.Message, Event.EventData.Data.#text, Event.EventData.Data]
logsources:
  - product: windows
    service: '*'
    fields: {'*': ['Event.EventData.{}', 'Event.UserData.*.{}']}
  - product: windows
    service: system
    # In the event that says a log was cleared, it is that log.
    fields: {Channel: [Event.UserData.LogFileCleared.Channel, Event.System.Channel]}
