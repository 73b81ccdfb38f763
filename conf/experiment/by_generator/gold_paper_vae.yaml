# @package generator
standardize: false
