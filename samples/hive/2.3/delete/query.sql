DELETE FROM mart.accounts WHERE credit < 0;
