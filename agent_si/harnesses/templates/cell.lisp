;;;; $mark.
;;;; This cell decides nothing. It sends one JSON request to `agent-si nodecode' and passes on the answer.

(defpackage #:nodecode-agent-si
  (:use #:cl))

(in-package #:nodecode-agent-si)

(nlk:define-peripheral agent-si :not-running t)

(defparameter *wiring*
  (nlk:decode-json (uiop:read-file-string (asdf:system-relative-pathname "nodecode-agent-si" "wiring.json")))
  "The program to run, and the variables that locate the brain.")

(defun run (request)
  "The program's answer to REQUEST, and whether that answer is a refusal."
  (setf (gethash "places" request) (gethash "places" *wiring*))
  (let ((answer (nlk:decode-json
                 (uiop:run-program (coerce (gethash "command" *wiring*) 'list)
                                   :input (list (nlk:encode-json-object request))
                                   :output :string :external-format :utf-8))))
    (values (gethash "text" answer) (eq t (gethash "failed" answer)))))

(defparameter *described* (nlk:decode-json (run (nlk:json-object "call" "describe")))
  "The tools' schemas and the help page.")

(defun events-of (session)
  "What SESSION was told, by what road each turn began, and each undo."
  (map 'vector (lambda (row) (map 'vector (lambda (column) (or column "")) row))
       (nlk:events :session-id session :as :rows
                   :kind '("turn.started" "turn.input_committed" "session.head_moved")
                   :columns '("event_id" "kind" "turn_id" "occurred_at" "payload" "invocation_json"))))

(defun ask (call input session)
  (run (nlk:json-object
        "call" call
        "input" (or input "")
        "conversation" (or session "")
        "folder" (or (and session (ignore-errors (nlk:find-session-cwd session))) "")
        "began_by" (or (nlk:session-source-kind session) "")
        "events" (if session (events-of session) #())
        "settings" (nlk:json-object
                    "brain_dir" (setting :brain-dir)
                    "index_sessions" (if (setting :index-sessions) "on" "off")
                    "session_roots" (coerce (setting :session-roots) 'vector)
                    "recall" (if (setting :recall) "on" "off")
                    "prefetch_hits" (setting :prefetch-hits)
                    "exclude_projects" (coerce (setting :exclude-projects) 'vector)))))

(defun schema (name)
  (let ((tool (gethash name (gethash "tools" *described*))))
    (list :description (gethash "description" tool) :parameters (gethash "parameters" tool))))

(defun call-tool (name arguments)
  (multiple-value-bind (text failed) (ask name arguments (getf (nle:turn) :session-id))
    (if failed (nle:failure text) text)))

(defun brain-search (arguments) (call-tool "brain_search" arguments))
(defun brain-get (arguments) (call-tool "brain_get" arguments))
(defun brain-remember (arguments) (call-tool "brain_remember" arguments))

(defun run-command (arguments session)
  (values (ask "command" arguments session)))

(defun recall (op next)
  "Before a turn's first request. Nodecode steps over an error here, and shows it as a notice."
  (when (eql 0 (getf op :round))
    (let ((turn (getf op :turn)))
      (multiple-value-bind (text failed) (ask "recall" (nlk:durable-turn-turn-id turn) (getf op :session-id))
        (unless (or failed (zerop (length text)))
          (nlk:record-turn-context-prompt turn :text text)))))
  (funcall next op))

(nle:define-cell agent-si
  (:section ("agent-si")
    (:guide "A value left at its default comes from agent-si's own config.toml")
    ("brain_dir" :string :default "" :doc "the brain's folder")
    ("index_sessions" :boolean :default t :doc "false turns history off")
    ("session_roots" :list :default '() :doc "folders of transcripts to read instead of the harnesses' own")
    ("recall" :boolean :default t :doc "false turns the per-turn recall block off")
    ("prefetch_hits" :integer :default 5 :min 1 :doc "the most hits in a recall block")
    ("exclude_projects" :list :default '() :doc "folders or git remotes that are neither indexed nor recalled"))
  (:help :agent-si "agent-si: what the user said, and past agent sessions" (gethash "help" *described*))
  (:command "$name" 'run-command :description "$description" :argument-hint "$arguments")
  (:tool "brain_search" (schema "brain_search") 'brain-search)
  (:tool "brain_get" (schema "brain_get") 'brain-get)
  (:tool "brain_remember" (schema "brain_remember") 'brain-remember)
  (:hook :round #'recall))
