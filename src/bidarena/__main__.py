from bidarena.cli import main

main()
