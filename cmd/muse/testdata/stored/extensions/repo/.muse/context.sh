echo The project hook ran.
