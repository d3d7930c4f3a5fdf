"""The experiment that counts the queries whose every operator rowsift traces."""
