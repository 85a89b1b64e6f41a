(deftemplate reset (slot ts) (slot user) (slot amount))
(deftemplate withdrawal (slot user) (slot amount) (slot ts))

(defrule sequence
  (withdrawal (user ?user) (amount ?amount) (ts ?ts))
  (reset (user ?user) (amount ?usual&:(< ?usual ?amount)))
  =>
  (emit sequence ?ts user ?user usual ?usual amount ?amount))
