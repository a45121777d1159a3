from lipfold.cli.main import main

main()
