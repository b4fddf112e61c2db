package skills

const maxDescription = 1024
