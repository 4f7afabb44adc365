UPDATE mart.accounts SET credit = credit + length(contact) WHERE holder > 1000;
