```yaml
time: ts
```
