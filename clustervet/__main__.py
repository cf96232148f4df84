from clustervet.cli import main

main()
