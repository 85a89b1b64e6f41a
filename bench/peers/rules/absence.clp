(deftemplate order (slot ts) (slot order) (slot amount))
(deftemplate payment (slot order))
(deftemplate expired (slot fact))

(defrule paid
  (payment (order ?order))
  ?open <- (order (order ?order))
  =>
  (retract ?open))

; The host asserts this for a stored fact that is still there after a minute.
(defrule absence
  (expired (fact ?open))
  =>
  (emit absence (+ (fact-slot-value ?open ts) 60000)
        order (fact-slot-value ?open order) amount (fact-slot-value ?open amount)))
