from speechgrid_coordinator.cli import main

main()
