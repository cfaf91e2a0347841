module example.com/sample

go 1.26

require example.com/shout v1.0.0
