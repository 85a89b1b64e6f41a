(deftemplate request (slot service) (slot method) (slot latency) (slot path) (slot ts) (slot id))

; for each rule
(defrule {name}
  (request (service {service}) (method {method}) (latency ?latency&:(> ?latency {latency}))
           (path ?path&:(eq 1 (str-index "{prefix}" ?path))) (ts ?ts) (id ?id))
  =>
  (emit {name} ?ts id ?id latency ?latency))
