(deftemplate account (slot account) (slot limit) (slot tier))
(deftemplate payment (slot account) (slot amount) (slot ts))

(defrule enrich
  (payment (account ?account) (amount ?amount) (ts ?ts))
  (account (account ?account) (limit ?limit&:(< ?limit ?amount)) (tier ?tier))
  =>
  (emit enrich ?ts account ?account amount ?amount tier ?tier))
