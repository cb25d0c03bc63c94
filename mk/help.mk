.PHONY: help
help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.* ## ' Makefile mk/*.mk | sed -E 's/:.* ## /\t/' | sort | expand -t 18
