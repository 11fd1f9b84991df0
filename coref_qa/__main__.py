from coref_qa.cli import main

raise SystemExit(main())
