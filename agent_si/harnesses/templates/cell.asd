;;;; $mark.

(defsystem "nodecode-agent-si"
  :description "$description"
  :license "Apache-2.0"
  :version "$version"
  :depends-on ("nodecode")
  :components ((:file "cell")))
