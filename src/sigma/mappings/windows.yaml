# Which Windows events each Sigma log source means, by Channel and EventID. The other shipped mappings extend it.
# The channels and event ids are those of the taxonomy in the Sigma specification.
logsources:
  - {product: windows, where: {Channel: '*'}}

  - product: windows
    category: process_creation
    where:
      - {Channel: &sysmon Microsoft-Windows-Sysmon/Operational, EventID: 1}
      - {Channel: Security, EventID: 4688}
    also: {Image: NewProcessName, ParentImage: ParentProcessName, IntegrityLevel: MandatoryLabel}
  - {product: windows, category: file_change, where: {Channel: *sysmon, EventID: 2}}
  - {product: windows, category: network_connection, where: {Channel: *sysmon, EventID: 3}}
  - {product: windows, category: sysmon_status, where: {Channel: *sysmon, EventID: [4, 16]}}
  - {product: windows, category: process_termination, where: {Channel: *sysmon, EventID: 5}}
  - {product: windows, category: driver_load, where: {Channel: *sysmon, EventID: 6}}
  - {product: windows, category: image_load, where: {Channel: *sysmon, EventID: 7}}
  - {product: windows, category: create_remote_thread, where: {Channel: *sysmon, EventID: 8}}
  - {product: windows, category: raw_access_thread, where: {Channel: *sysmon, EventID: 9}}
  - {product: windows, category: process_access, where: {Channel: *sysmon, EventID: 10}}
  - {product: windows, category: file_event, where: {Channel: *sysmon, EventID: 11}}
  - {product: windows, category: registry_event, where: {Channel: *sysmon, EventID: [12, 13, 14]}}
  - {product: windows, category: registry_add, where: {Channel: *sysmon, EventID: 12, EventType: CreateKey}}
  - {product: windows, category: registry_delete, where: {Channel: *sysmon, EventID: 12, EventType: [DeleteKey, DeleteValue]}}
  - {product: windows, category: registry_set, where: {Channel: *sysmon, EventID: 13}}
  - {product: windows, category: registry_rename, where: {Channel: *sysmon, EventID: 14}}
  - {product: windows, category: create_stream_hash, where: {Channel: *sysmon, EventID: 15}}
  - {product: windows, category: pipe_created, where: {Channel: *sysmon, EventID: [17, 18]}}
  - {product: windows, category: wmi_event, where: {Channel: *sysmon, EventID: [19, 20, 21]}}
  - {product: windows, category: dns_query, where: {Channel: *sysmon, EventID: 22}}
  - {product: windows, category: file_delete, where: {Channel: *sysmon, EventID: 23}}
  - {product: windows, category: clipboard_capture, where: {Channel: *sysmon, EventID: 24}}
  - {product: windows, category: clipboard_change, where: {Channel: *sysmon, EventID: 24}}
  - {product: windows, category: process_tampering, where: {Channel: *sysmon, EventID: 25}}
  - {product: windows, category: file_delete_detected, where: {Channel: *sysmon, EventID: 26}}
  - {product: windows, category: file_block_executable, where: {Channel: *sysmon, EventID: 27}}
  - {product: windows, category: file_block_shredding, where: {Channel: *sysmon, EventID: 28}}
  - {product: windows, category: file_executable_detected, where: {Channel: *sysmon, EventID: 29}}
  - {product: windows, category: sysmon_error, where: {Channel: *sysmon, EventID: 255}}
  - {product: windows, service: sysmon, where: {Channel: *sysmon}}
  - {product: windows, category: file_access, where: {Provider_Name: Microsoft-Windows-Kernel-File}}
  - {product: windows, category: file_rename, where: {Provider_Name: Microsoft-Windows-Kernel-File}}

  - product: windows
    service: powershell
    where: {Channel: &powershell [Microsoft-Windows-PowerShell/Operational, PowerShellCore/Operational]}
  - {product: windows, category: ps_module, where: {Channel: *powershell, EventID: 4103}}
  - {product: windows, category: ps_script, where: {Channel: *powershell, EventID: 4104}}
  - {product: windows, category: ps_classic_start, where: {Channel: Windows PowerShell, EventID: 400}}
  - {product: windows, category: ps_classic_provider_start, where: {Channel: Windows PowerShell, EventID: 600}}
  - {product: windows, category: ps_classic_script, where: {Channel: Windows PowerShell, EventID: 800}}

  - product: windows
    service: windefend
    where: {Channel: &defender Microsoft-Windows-Windows Defender/Operational}
    also:
      ActionName: Action Name
      CategoryName: Category Name
      DetectionUser: Detection User
      Feature_Name: Feature Name
      NewValue: New Value
      OldValue: Old Value
      ProcessName: Process Name
      SeverityName: Severity Name
      SourceName: Source Name
      ThreatID: Threat ID
      ThreatName: Threat Name
  - category: antivirus
    where: {Channel: *defender, EventID: [1006, 1007, 1008, 1009, 1010, 1011, 1012, 1017, 1018, 1019, 1115, 1116]}
    also: {Signature: [ThreatName, Threat Name], Filename: Path}

  - {product: windows, service: application, where: {Channel: Application}}
  - product: windows
    service: application-experience
    where:
      Channel:
        - Microsoft-Windows-Application-Experience/Program-Telemetry
        - Microsoft-Windows-Application-Experience/Program-Compatibility-Assistant
  - product: windows
    service: applocker
    where:
      Channel:
        - Microsoft-Windows-AppLocker/MSI and Script
        - Microsoft-Windows-AppLocker/EXE and DLL
        - Microsoft-Windows-AppLocker/Packaged app-Deployment
        - Microsoft-Windows-AppLocker/Packaged app-Execution
  - {product: windows, service: appmodel-runtime, where: {Channel: Microsoft-Windows-AppModel-Runtime/Admin}}
  - product: windows
    service: appxdeployment-server
    where: {Channel: Microsoft-Windows-AppXDeploymentServer/Operational}
  - {product: windows, service: appxpackaging-om, where: {Channel: Microsoft-Windows-AppxPackaging/Operational}}
  - {product: windows, service: bitlocker, where: {Channel: Microsoft-Windows-BitLocker/BitLocker Management}}
  - {product: windows, service: bits-client, where: {Channel: Microsoft-Windows-Bits-Client/Operational}}
  - {product: windows, service: capi2, where: {Channel: Microsoft-Windows-CAPI2/Operational}}
  - product: windows
    service: certificateservicesclient-lifecycle-system
    where: {Channel: Microsoft-Windows-CertificateServicesClient-Lifecycle-System/Operational}
  - product: windows
    service: codeintegrity-operational
    where: {Channel: Microsoft-Windows-CodeIntegrity/Operational}
  - {product: windows, service: dhcp, where: {Channel: Microsoft-Windows-DHCP-Server/Operational}}
  - {product: windows, service: diagnosis-scripted, where: {Channel: Microsoft-Windows-Diagnosis-Scripted/Operational}}
  - product: windows
    service: dns-client
    where:
      Channel:
        - Microsoft-Windows-DNS-Client/Operational
        - Microsoft-Windows-DNS Client Events/Operational
  - {product: windows, service: dns-server, where: {Channel: DNS Server}}
  - {product: windows, service: dns-server-analytic, where: {Channel: Microsoft-Windows-DNS-Server/Analytical}}
  - {product: windows, service: dns-server-audit, where: {Channel: Microsoft-Windows-DNS-Server/Audit}}
  - product: windows
    service: driver-framework
    where: {Channel: Microsoft-Windows-DriverFrameworks-UserMode/Operational}
  - product: windows
    service: firewall-as
    where: {Channel: Microsoft-Windows-Windows Firewall With Advanced Security/Firewall}
  - {product: windows, service: hyper-v-worker, where: {Channel: Microsoft-Windows-Hyper-V-Worker*}}
  - {product: windows, service: iis-configuration, where: {Channel: Microsoft-IIS-Configuration/Operational}}
  - {product: windows, service: kernel-event-tracing, where: {Channel: Microsoft-Windows-Kernel-EventTracing*}}
  - product: windows
    service: kernel-shimengine
    where:
      Channel:
        - Microsoft-Windows-Kernel-ShimEngine/Operational
        - Microsoft-Windows-Kernel-ShimEngine/Diagnostic
  - {product: windows, service: ldap, where: {Channel: Microsoft-Windows-LDAP-Client/Debug}}
  - {product: windows, service: lsa-server, where: {Channel: Microsoft-Windows-LSA/Operational}}
  - {product: windows, service: microsoft-servicebus-client, where: {Channel: Microsoft-ServiceBus-Client*}}
  - {product: windows, service: msexchange-management, where: {Channel: MSExchange Management}}
  - {product: windows, service: ntfs, where: {Channel: Microsoft-Windows-Ntfs/Operational}}
  - {product: windows, service: ntlm, where: {Channel: Microsoft-Windows-NTLM/Operational}}
  - {product: windows, service: openssh, where: {Channel: OpenSSH/Operational}}
  - {product: windows, service: powershell-classic, where: {Channel: Windows PowerShell}}
  - {product: windows, service: printservice-admin, where: {Channel: Microsoft-Windows-PrintService/Admin}}
  - {product: windows, service: printservice-operational, where: {Channel: Microsoft-Windows-PrintService/Operational}}
  - {product: windows, service: security, where: {Channel: Security}}
  - {product: windows, service: security-mitigations, where: {Channel: Microsoft-Windows-Security-Mitigations/*}}
  - {product: windows, service: sense, where: {Channel: Microsoft-Windows-SENSE/Operational}}
  - {product: windows, service: servicebus-client, where: {Channel: Microsoft-ServiceBus-Client*}}
  - {product: windows, service: shell-core, where: {Channel: Microsoft-Windows-Shell-Core/Operational}}
  - {product: windows, service: smbclient-connectivity, where: {Channel: Microsoft-Windows-SmbClient/Connectivity}}
  - {product: windows, service: smbclient-security, where: {Channel: Microsoft-Windows-SmbClient/Security}}
  - {product: windows, service: smbserver-connectivity, where: {Channel: Microsoft-Windows-SMBServer/Connectivity}}
  - {product: windows, service: system, where: {Channel: System}}
  - {product: windows, service: taskscheduler, where: {Channel: Microsoft-Windows-TaskScheduler/Operational}}
  - product: windows
    service: terminalservices-localsessionmanager
    where: {Channel: Microsoft-Windows-TerminalServices-LocalSessionManager/Operational}
  - product: windows
    service: vhdmp
    where:
      Channel:
        - Microsoft-Windows-VHDMP/Operational
        - Microsoft-Windows-VHDMP-Operational
  - {product: windows, service: wmi, where: {Channel: Microsoft-Windows-WMI-Activity/Operational}}
