(defpackage #:nlk
  (:use #:cl)
  (:export #:define-peripheral #:decode-json #:encode-json-object #:json-object #:events #:find-session-cwd
           #:session-source-kind #:durable-turn-turn-id #:record-turn-context-prompt))

(defpackage #:nle
  (:use #:cl #:nlk)
  (:export #:define-cell #:turn #:failure #:play))

(in-package #:nle)

(defvar *step*)
(defvar *section*)
(defvar *clauses*)
(defvar *log* '())
(defvar *context*)

(defun decode-json (text)
  (let ((yason:*parse-json-arrays-as-vectors* t)) (yason:parse text)))

(defun encode-json-object (object)
  (with-output-to-string (out) (yason:encode object out)))

(defun json-object (&rest pairs)
  (alexandria:plist-hash-table pairs :test #'equal))

(defun events (&key session-id kind as columns)
  (assert (eq as :rows))
  (loop for event in (reverse *log*)
        when (and (equal session-id (gethash "session_id" event)) (member (gethash "kind" event) kind :test #'equal))
          collect (mapcar (lambda (column) (gethash column event)) columns)))

(defun session-source-kind (session)
  (let ((road (caar (events :session-id session :kind '("turn.started") :as :rows :columns '("invocation_json")))))
    (and road (gethash "kind" (gethash "source" (decode-json road))))))

(defun find-session-cwd (session) (declare (ignore session)) (gethash "cwd" *step*))
(defun durable-turn-turn-id (turn) (second turn))
(defun record-turn-context-prompt (turn &key text) (assert (eq :turn (first turn))) (setf *context* text))
(defun turn () (list :session-id (gethash "session" *step*)))
(defun failure (text) (json-object "failure" text))

(defmacro define-peripheral (name &key not-running) (declare (ignore name not-running)))

(defmacro define-cell (name (section path guide &rest fields) &rest clauses)
  (declare (ignore guide))
  (assert (and (eq section :section) (equal path (list (string-downcase name)))))
  `(progn
     (defun ,(intern "SETTING") (key)
       (let ((name (substitute #\_ #\- (string-downcase key))))
         (gethash name *section* (eval (getf (cddr (or (assoc name ',fields :test #'equal) (error "undeclared"))) :default)))))
     (setf *clauses* (list ,@(mapcar (lambda (clause) `(list ,@clause)) clauses)))))

(defun clause (kind name)
  (cddr (find-if (lambda (clause) (and (eq kind (first clause)) (equal name (second clause)))) *clauses*)))

(defun take-step ()
  (destructuring-bind (&key do session name input turn round)
      (loop for key in '(:do :session :name :input :turn :round)
            append (list key (gethash (string-downcase key) *step*)))
    (alexandria:eswitch (do :test #'equal)
      ("event" (push input *log*) "")
      ("settings" (setf *section* input) "")
      ("help" (second (clause :help :agent-si)))
      ("schema" (getf (first (clause :tool name)) :parameters))
      ("tool" (funcall (second (clause :tool name)) input))
      ("command" (funcall (first (clause :command "agent-si")) input session))
      ("round" (let ((*context* "")
                     (op (list :session-id session :turn (list :turn turn) :round round)))
                 (assert (eq :sent (funcall (first (clause :hook :round)) op (constantly :sent))))
                 *context*)))))

(defun play ()
  "Take a JSON array of steps on stdin, and print their results as the last line."
  (let ((*section* (json-object)))
    (format t "~%~a~%" (encode-json-object (map 'vector (lambda (*step*) (take-step)) (decode-json *standard-input*))))))
