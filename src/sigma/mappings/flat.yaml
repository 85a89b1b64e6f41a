# Objects whose fields have the names that the rules use.
extends: windows
correlation_time: '@timestamp'
# Only a Windows event says where it comes from.
unlabelled: {Channel: null}
fields:
  Provider_Name: [Provider_Name, ProviderName, SourceName]
