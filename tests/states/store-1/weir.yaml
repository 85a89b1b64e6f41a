{
 "rules": [
  "rules.yaml"
 ],
 "metrics": {
  "listen": 0
 },
 "sources": {
  "http": {
   "type": "http",
   "listen": 0,
   "idle": "never",
   "reorder": "15s"
  },
  "regions": {
   "type": "table",
   "path": "regions.csv",
   "entity": "region"
  }
 },
 "sinks": {
  "out": {
   "type": "file",
   "path": "out"
  },
  "late": {
   "type": "file",
   "path": "${LATE}"
  },
  "pager": {
   "type": "alertmanager",
   "url": "${PAGER}"
  }
 },
 "state": "state",
 "rejects": "none"
}