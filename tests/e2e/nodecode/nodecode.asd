(defsystem "nodecode"
  :description "Stand-ins for the calls that our cell makes, written from Nodecode's documentation and source"
  :depends-on ("yason")
  :components ((:file "stand-ins")))
