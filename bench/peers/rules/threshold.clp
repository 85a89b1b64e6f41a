(deftemplate login (slot user) (slot ts))
(deftemplate failure (slot ts) (slot user))
(defglobal ?*count* = 0)

(defrule count
  (declare (salience 1))
  (login (user ?user))
  (failure (user ?user))
  =>
  (bind ?*count* (+ ?*count* 1)))

(defrule threshold
  (login (user ?user) (ts ?ts))
  =>
  (if (>= ?*count* 5) then (emit threshold ?ts user ?user count ?*count*))
  (bind ?*count* 0))
