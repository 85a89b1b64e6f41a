; The rules of tests/cases/manners.yaml.
(deftemplate guest (slot name) (slot sex) (slot hobby))
(deftemplate table (slot seats))
(deftemplate counter (slot n))
(deftemplate context (slot state))
(deftemplate seating (slot id) (slot parent) (slot done) (slot seat) (slot name))
(deftemplate path (slot id) (slot name) (slot seat))
(deftemplate chosen (slot id) (slot name) (slot hobby))

(defrule first-seat
  ?context <- (context (state start))
  (guest (name ?name))
  ?counter <- (counter (n ?n))
  =>
  (assert (seating (id ?n) (parent 0) (done yes) (seat 1) (name ?name)))
  (assert (path (id ?n) (name ?name) (seat 1)))
  (modify ?counter (n (+ ?n 1)))
  (modify ?context (state assign)))

(defrule find-seating
  ?context <- (context (state assign))
  (seating (done yes) (id ?id) (seat ?seat) (name ?left))
  (guest (name ?left) (sex ?sex) (hobby ?hobby))
  (guest (name ?right) (sex ~?sex) (hobby ?hobby))
  ?counter <- (counter (n ?n))
  (not (path (id ?id) (name ?right)))
  (not (chosen (id ?id) (name ?right) (hobby ?hobby)))
  =>
  ; Leaving the state first spares the joins that the other actions would cause.
  (modify ?context (state copy))
  (assert (seating (id ?n) (parent ?id) (done no) (seat (+ ?seat 1)) (name ?right)))
  (assert (path (id ?n) (name ?right) (seat (+ ?seat 1))))
  (assert (chosen (id ?id) (name ?right) (hobby ?hobby)))
  (modify ?counter (n (+ ?n 1))))

(defrule copy-path
  (declare (salience 1))
  (context (state copy))
  (seating (done no) (id ?id) (parent ?parent))
  (path (id ?parent) (name ?name) (seat ?seat))
  (not (path (id ?id) (name ?name)))
  =>
  (assert (path (id ?id) (name ?name) (seat ?seat))))

(defrule path-done
  ?context <- (context (state copy))
  ?seating <- (seating (done no))
  =>
  (modify ?seating (done yes))
  (modify ?context (state check)))

(defrule table-full
  (declare (salience 1))
  ?context <- (context (state check))
  (table (seats ?seats))
  (seating (seat ?seats))
  =>
  (modify ?context (state print)))

(defrule continue
  ?context <- (context (state check))
  =>
  (modify ?context (state assign)))

(defrule print
  (context (state print))
  (table (seats ?seats))
  (seating (seat ?seats) (id ?id))
  (path (id ?id) (name ?name) (seat ?seat))
  =>
  (emit print 0 seat ?seat name ?name))
