SELECT door, h22 + h23 AS late FROM retail.footfall WHERE h21 > 0;
